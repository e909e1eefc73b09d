#version 330
// Buildings, plants and cables, given in world coordinates.
#pragma include "light.glsl"
#pragma include "lit.glsl"
in vec4 p3d_Vertex;
in vec3 facing;
in vec4 albedo;  // colour, then how brightly a lamp shines through it by night
out vec2 grain_uv;

void main() {
    vec3 point = p3d_Vertex.xyz;
    light(point, facing, albedo.rgb);
    ambient += night * albedo.a * vec3(1.0, 0.68, 0.26);
#ifndef TEXTURED
    ambient += direct;
#endif
    grain_uv = 0.11 * (abs(facing.z) > 0.7 ? point.xy : vec2(dot(point.xy, vec2(-facing.y, facing.x)), point.z));
}
