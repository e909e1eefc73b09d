#version 330
// A rounded rectangle with a smooth edge.
uniform vec3 shape;
uniform vec4 p3d_ColorScale;
in vec2 offset;
out vec4 colour;

void main() {
    float outside = length(max(abs(offset) - shape.xy + shape.z, 0.0)) - shape.z;
    colour = p3d_ColorScale * vec4(1.0, 1.0, 1.0, clamp(0.5 - outside, 0.0, 1.0));
}
