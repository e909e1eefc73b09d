#version 330
// terrain.frag lists the options. Only textured rock is lit pixel by pixel.
#pragma include "light.glsl"
#pragma include "lit.glsl"
in vec4 p3d_Vertex;
in vec4 facing;  // the smooth normal, then how much of the sky the ground is open to
in vec4 albedo;  // the sand's colour, then rockiness
out vec3 point;
out vec4 slope;
out vec4 ground;
out vec4 air;
out float openness;

void main() {
    point = p3d_Vertex.xyz;
    slope = vec4(facing.xyz, sunshine(point));
    ground = albedo;
    openness = facing.w;
    air = haze(point);
#ifdef TEXTURED
    light(point, facing.xyz, albedo.rgb * openness);
#else
    vec3 rock = vec3(0.66, 0.44, 0.34) + 0.035 * sin(0.27 * point.z);
    // With no ripples, mottling is what shows the ground going by.
    float mottle = 0.96 + 0.08 * fract(43.7 * sin(dot(point.xy, vec2(0.37, 0.83))));
    light(point, facing.xyz, mix(albedo.rgb, rock, smoothstep(0.3, 0.6, albedo.a)) * openness * mottle);
#endif
#ifndef SHADOW
    ambient += direct;
#endif
    from_sun = (world_to_sun * p3d_Vertex).xyz;
}
