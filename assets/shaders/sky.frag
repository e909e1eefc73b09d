#version 330
uniform sampler2D clouds;
uniform vec3 sun;
in vec3 ray;
in vec3 air;
in float open_sky;
out vec4 colour;

void main() {
    float cloud = texture(clouds, ray.xy / (abs(ray.z) + 0.18) * vec2(0.11, 0.2)).r;
    vec3 off_sun = normalize(ray) - sun;
    float disc = min(0.0006 / dot(off_sun, off_sun), 1.0);
    colour = vec4(mix(air, vec3(1.0, 0.96, 0.92), cloud * open_sky) + disc * vec3(0.6, 0.52, 0.36), 1.0);
}
