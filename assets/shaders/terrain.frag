#version 330
// Software rendering spends most of its time here, so each tile defines only what it needs:
// ROCK for faceted strata, GRAIN for ripples, SHADOW for what stands on it.
#pragma include "light.glsl"
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec3 point;
in vec4 slope;
in vec4 ground;
in vec4 air;
in vec3 ambient;
in vec3 direct;
in vec3 from_sun;
out vec4 colour;

float wave(float x) { return abs(2.0 * fract(x) - 1.0); }

void main() {
    float sunshine = 1.0, ripple = 1.0;
#ifdef SHADOW
    sunshine = sunlit(from_sun);
#endif
#ifdef GRAIN
    ripple = 0.8 + 0.4 * texture(grain, point.xy / 14.0).r;
#endif
#ifdef ROCK
    float rocky = smoothstep(0.36, 0.5, ground.a);
    float bed = point.z + 0.06 * point.x + 30.0 * ground.b;
    float band = smoothstep(0.35, 0.65, 0.6 * wave(bed / 23.0) + 0.4 * wave(bed / 6.1));
    vec3 rock = mix(vec3(0.66, 0.42, 0.33), vec3(0.73, 0.50, 0.38), band);
    vec3 facet = normalize(cross(dFdx(point), dFdy(point)));
    vec3 normal = mix(slope.xyz, facet, facet.z > 0.02 ? min(1.6 * ground.a, 0.9) : 0.0);  // Skirts are upright.
    vec3 lit = mix(ground.rgb, rock, rocky) * (skylight(normal) + sunlight(normal) * slope.w * sunshine);
    colour = vec4(mix(lit, air.rgb, air.a) * ripple, 1.0);
#else
    colour = vec4((ambient + direct * sunshine) * ripple, 1.0);
#endif
}
