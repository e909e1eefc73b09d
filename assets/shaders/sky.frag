#version 330
uniform sampler2D clouds;
uniform vec3 disc;
uniform vec3 cloud;
uniform float night;
in vec3 ray;
in vec3 air;
in float open_sky;
out vec4 colour;

#ifdef TEXTURED
// One cell in fifty of a lattice round the eye holds a star.
float star(vec3 direction) {
    vec3 cell = floor(140.0 * direction);
    float chance = fract(437.58 * sin(dot(cell, vec3(12.99, 78.23, 37.72))));
    return max(50.0 * chance - 49.0, 0.0) * max(1.5 - 5.0 * length(140.0 * direction - cell - 0.5), 0.0);
}
#endif

void main() {
    vec3 off = normalize(ray) - disc;
    float shine = min(0.0006 / dot(off, off), 1.0);
    colour = vec4(air + mix(shine * vec3(0.6, 0.52, 0.36), shine * shine * vec3(0.8, 0.8, 0.7), night), 1.0);
#ifdef TEXTURED
    float cover = texture(clouds, ray.xy / (abs(ray.z) + 0.18) * vec2(0.11, 0.2)).r;
    colour.rgb = mix(colour.rgb + night * open_sky * star(normalize(ray)), cloud, cover * open_sky);
#endif
}
