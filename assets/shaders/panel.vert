#version 330
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform vec3 shape;  // half width, half height and corner radius, in pixels
in vec4 p3d_Vertex;  // a square from -1 to 1
out vec2 offset;

void main() {
    offset = p3d_Vertex.xz * shape.xy;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(offset.x + shape.x, 0.0, offset.y - shape.y, 1.0);
}
