#version 330
// The disc that a spinning rotor sweeps.
#pragma include "instance.glsl"
uniform mat4 p3d_ModelViewProjectionMatrix;
out vec2 spoke;
out vec4 tint;

void main() {
    spoke = sign(p3d_Vertex.xy - joint.xy);
    tint = vec4(instance(2).rgb, instance(0).w);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(placed(joint_angles()), 1.0);
}
