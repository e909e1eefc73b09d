#version 330
#pragma include "instance.glsl"
uniform mat4 p3d_ModelViewProjectionMatrix;

void main() { gl_Position = p3d_ModelViewProjectionMatrix * vec4(placed(joint_angles()), 1.0); }
