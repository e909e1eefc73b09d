#version 330
// The dome and the distant ranges, at infinity. A range carries its own colour; the dome carries none.
#pragma include "light.glsl"
in vec4 p3d_Vertex;
in vec4 albedo;
out vec3 ray;
out vec3 air;
out float open_sky;

void main() {
    ray = normalize(p3d_Vertex.xyz);
    float height = max(ray.z, 0.0), glow = pow(max(dot(ray, sun), 0.0), 8.0);
    vec3 blue = mix(vec3(0.47, 0.70, 0.90), vec3(0.17, 0.38, 0.76), smoothstep(0.1, 0.8, height));
    air = mix(blue, horizon(ray), exp(-6.5 * height));
    air = mix(mix(air, vec3(1.0, 0.95, 0.82), 0.6 * glow), albedo.rgb, albedo.a);
    open_sky = albedo.r == 0.0 ? smoothstep(0.03, 0.22, height) : 0.0;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(ray, 0.0);
    gl_Position.z = 0.999999 * gl_Position.w;
}
