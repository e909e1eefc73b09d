#version 330
// Software rendering spends most of its time here, so each tile defines only what it needs:
// ROCK for faceted strata, GRAIN for ripples, SHADOW for what stands on it. The first two need TEXTURED.
#pragma include "light.glsl"
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec3 point;
in vec4 slope;
in vec4 ground;
in vec4 air;
in float openness;
#if defined(ROCK) && !defined(SHADOW) && !defined(TEXTURED)
flat  // Facets keep distant hills crisp for nothing.
#endif
in vec3 ambient;
in vec3 direct;
in vec3 from_sun;
out vec4 colour;

float wave(float x) { return abs(2.0 * fract(x) - 1.0); }

void main() {
    float unshaded = 1.0;
    vec3 lit = ambient;
#ifdef SHADOW
    unshaded = sunlit(from_sun);
    lit += direct * unshaded;
#endif
#if defined(TEXTURED) && defined(ROCK)
    float rocky = smoothstep(0.36, 0.56, ground.a);
    float bed = point.z + 0.03 * point.x + 12.0 * ground.b;
    float band = smoothstep(0.3, 0.7, 0.65 * wave(bed / 29.0) + 0.35 * wave(bed / 6.1));
    vec3 rock = mix(vec3(0.62, 0.39, 0.31), vec3(0.73, 0.51, 0.38), band);
    vec3 facet = normalize(cross(dFdx(point), dFdy(point)));
    vec3 normal = mix(slope.xyz, facet, facet.z > 0.02 ? min(ground.a, 0.55) : 0.0);  // Skirts are upright.
    lit = mix(ground.rgb, rock, rocky) * openness * (skylight(normal) + sunlight(normal) * slope.w * unshaded);
    lit = mix(lit, air.rgb, air.a);
#endif
#if defined(TEXTURED) && defined(GRAIN)
    lit *= 0.8 + 0.4 * texture(grain, point.xy / 14.0).r;
#endif
    colour = vec4(lit, 1.0);
}
