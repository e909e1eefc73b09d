#version 330
// Tiles with no ROCK are lit here, at their vertices. terrain.frag lists the options.
#pragma include "light.glsl"
#pragma include "lit.glsl"
in vec4 p3d_Vertex;
in vec4 facing;  // the smooth normal, then the share of the sun that the hills let through
in vec4 albedo;  // the sand's colour, then rockiness
out vec3 point;
out vec4 slope;
out vec4 ground;
out vec4 air;

void main() {
    point = p3d_Vertex.xyz;
    slope = facing;
    ground = albedo;
    air = haze(point);
    light(point, facing.xyz, albedo.rgb);
    direct *= facing.w;
    from_sun = (world_to_sun * p3d_Vertex).xyz;
}
