#version 330
in vec2 spoke;
in vec4 tint;
out vec4 colour;

void main() { colour = vec4(tint.rgb, tint.a * smoothstep(0.8, 0.1, dot(spoke, spoke))); }
