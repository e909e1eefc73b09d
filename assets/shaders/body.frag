#version 330
#pragma include "shadow.glsl"
in vec3 ambient;
out vec4 colour;
#ifdef TEXTURED
in vec3 direct;
in vec3 from_sun;

void main() { colour = vec4(ambient + direct * sunlit(from_sun), 1.0); }
#else
void main() { colour = vec4(ambient, 1.0); }
#endif
