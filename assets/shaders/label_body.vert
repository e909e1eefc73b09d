#version 330
// For segmentation: each body's colour spells its label and its row.
#pragma include "instance.glsl"
uniform mat4 p3d_ModelViewProjectionMatrix;
flat out vec3 code;

void main() {
    code = instance(2).rgb;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(placed(joint_angles()), 1.0);
}
