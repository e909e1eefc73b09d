#version 330
in vec2 spoke;  // from -1 to 1, with the blades along x
in vec4 tint;   // the body's colour, then how hard its rotors spin
out vec4 colour;

void main() {
    float radius = length(spoke), tip = smoothstep(0.8, 0.86, radius);
    float smear = spoke.x * spoke.x / (radius * radius + 1e-4);
    float cover = (0.16 + 0.3 * smear * smear + 0.25 * tip) * smoothstep(1.0, 0.95, radius);
    colour = vec4(mix(vec3(0.2, 0.2, 0.24), tint.rgb, tip), cover * min(4.0 * tint.a, 1.0));
}
