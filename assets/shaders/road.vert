#version 330
#pragma include "light.glsl"
in vec4 p3d_Vertex;
in vec3 facing;
in vec4 course;  // metres along, metres across, half width, and how much is left before the road fades out
out vec4 place;
out vec2 grain_uv;
out vec3 ambient;
out vec3 direct;
out vec4 air;
out vec3 from_sun;

void main() {
    vec3 point = p3d_Vertex.xyz;
    place = course;
    grain_uv = point.xy / 9.0;
    ambient = skylight(facing);
    direct = sunlight(facing) * sunshine(point);
    air = haze(point);
    from_sun = (world_to_sun * p3d_Vertex).xyz;
    // Sliding towards the eye keeps the same pixels, but stays above the terrain's coarser levels.
    float range = distance(point, eye());
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(mix(point, eye(), min(0.004 + 0.00006 * range, 0.04)), 1.0);
}
