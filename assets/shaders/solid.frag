#version 330
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec3 ambient;
in vec3 direct;
in vec3 from_sun;
in vec2 grain_uv;
out vec4 colour;

void main() {
    colour = vec4((ambient + direct * sunlit(from_sun)) * (0.9 + 0.2 * texture(grain, grain_uv).g), 1.0);
}
