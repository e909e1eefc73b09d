#version 330
// For segmentation: ground and scenery, each in the flat colour that spells its label.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform vec3 label;
in vec4 p3d_Vertex;
flat out vec3 code;

void main() {
    code = label;
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
