// Lights a vertex, leaving only the shadow for each pixel to work out. Needs light.glsl.
#if defined(ROCK) && !defined(SHADOW) && !defined(TEXTURED)
flat
#endif
out vec3 ambient;
out vec3 direct;
out vec3 from_sun;

void light(vec3 point, vec3 normal, vec3 colour) {
    vec4 air = haze(point);
    ambient = mix(colour * skylight(normal), air.rgb, air.a);
    direct = colour * sunlight(normal) * sunshine(point) * (1.0 - air.a);
    from_sun = seen_from_sun(point, normal);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(point, 1.0);
}
