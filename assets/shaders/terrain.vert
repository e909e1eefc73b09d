#version 330
#pragma include "light.glsl"
in vec4 p3d_Vertex;
in vec4 facing;  // the smooth normal, then the share of the sun that the hills let through
in vec4 albedo;  // colour, then rockiness
out vec3 point;
out vec4 slope;
out vec4 ground;
out vec4 air;
out vec3 from_sun;

void main() {
    point = p3d_Vertex.xyz;
    slope = facing;
    ground = albedo;
    air = haze(point);
    from_sun = (world_to_sun * p3d_Vertex).xyz;
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
