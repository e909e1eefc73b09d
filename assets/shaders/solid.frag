#version 330
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec3 ambient;
out vec4 colour;
#ifdef TEXTURED
in vec3 direct;
in vec3 from_sun;
in vec2 grain_uv;

void main() {
    colour = vec4((ambient + direct * sunlit(from_sun)) * (0.92 + 0.16 * texture(grain, grain_uv).g), 1.0);
}
#else
void main() { colour = vec4(ambient, 1.0); }
#endif
