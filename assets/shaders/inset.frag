#version 330
uniform sampler2D p3d_Texture0;
uniform vec4 p3d_ColorScale;
in vec2 place;
out vec4 colour;

void main() {
    colour = texture(p3d_Texture0, place) * p3d_ColorScale;
}
