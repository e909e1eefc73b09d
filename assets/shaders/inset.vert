#version 330
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform vec3 part;  // of the texture: its bottom left corner, then its width
in vec4 p3d_Vertex;
in vec2 p3d_MultiTexCoord0;
out vec2 place;

void main() {
    place = part.xy + part.z * p3d_MultiTexCoord0;
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
