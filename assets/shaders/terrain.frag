#version 330
// Sand is smooth and rippled. Rock shows its facets.
#pragma include "light.glsl"
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec3 point;
in vec4 slope;
in vec4 ground;
in vec4 air;
in vec3 from_sun;
out vec4 colour;

void main() {
    vec3 facet = normalize(cross(dFdx(point), dFdy(point)));
    vec3 normal = mix(slope.xyz, facet, ground.a);
    vec3 albedo = ground.rgb * (0.8 + 0.4 * texture(grain, point.xy / 19.0).r);
    vec3 lit = albedo * (skylight(normal) + sunlight(normal) * slope.w * sunlit(from_sun));
    colour = vec4(mix(lit, air.rgb, air.a), 1.0);
}
