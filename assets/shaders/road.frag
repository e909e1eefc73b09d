#version 330
// PAVED: asphalt with lane marks and drifted verges. Otherwise a dirt track with wheel ruts.
#pragma include "shadow.glsl"
uniform sampler2D grain;
in vec4 place;
in vec2 grain_uv;
in vec3 ambient;
in vec3 direct;
in vec4 air;
in vec3 from_sun;
out vec4 colour;

// How much of a pixel `blur` wide is covered by a line `width` wide.
float line(float offset, float width, float blur) {
    return clamp((0.5 * width - abs(offset)) / blur + 0.5, 0.0, min(width / blur, 1.0));
}

void main() {
#ifdef TEXTURED
    vec3 noise = texture(grain, grain_uv).rgb;
#else
    vec3 noise = vec3(0.5);
#endif
    float across = abs(place.y);
    float inside = place.z - across + 0.8 * (noise.g - 0.5);
#ifdef PAVED
    float blur = fwidth(place.y) + 0.005, dash = step(fract(place.x / 7.0), 0.45);
    vec3 asphalt = mix(vec3(0.36, 0.35, 0.37), vec3(0.47, 0.43, 0.41), noise.g);
    asphalt = mix(asphalt, vec3(0.95, 0.76, 0.32), 0.9 * dash * line(place.y, 0.16, blur));
    asphalt = mix(asphalt, vec3(0.88, 0.85, 0.80), 0.8 * line(across - place.z + 0.55, 0.13, blur));
    vec3 albedo = mix(vec3(0.80, 0.65, 0.49), asphalt, smoothstep(-0.1, 0.25, inside)) * (0.9 + 0.2 * noise.b);
    vec3 lit = albedo * (ambient + direct * sunlit(from_sun));
    colour = vec4(mix(lit, air.rgb, air.a), clamp(inside + 1.2, 0.0, 1.0));
#else
    // A track only stains the sand, which is already lit.
    float rut = smoothstep(0.45, 0.0, abs(across - 0.4 * place.z) + 0.5 * (noise.g - 0.5));
    float stain = (0.09 + 0.1 * rut + 0.06 * noise.b) * smoothstep(-0.5, 0.5, inside);
    colour = vec4(vec3(0.5, 0.18, 0.11) * ambient, stain * min(place.w, 1.0) * (1.0 - air.a));
#endif
}
