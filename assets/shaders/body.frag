#version 330
#pragma include "shadow.glsl"
in vec3 ambient;
in vec3 direct;
in vec3 from_sun;
out vec4 colour;

void main() { colour = vec4(ambient + direct * sunlit(from_sun), 1.0); }
