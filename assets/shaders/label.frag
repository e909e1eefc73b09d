#version 330
flat in vec3 code;
out vec4 colour;

void main() { colour = vec4(code, 1.0); }
