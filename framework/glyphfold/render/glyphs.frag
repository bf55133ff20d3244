// Glyphs are opaque, so the picture is the same however many instalments drew it.
uniform sampler2D u_sprites;  // the shapes' distance fields
uniform vec4 u_atlas;         // columns, rows, and a tile's width and height in texels
uniform vec3 u_paper;

varying vec4 v_color;
#ifdef SHAPES
varying vec4 v_rim;
varying vec4 v_place;
varying float v_tile;
#endif
#ifdef LINKS
varying float v_shown;
#endif

#ifdef SHAPES
vec4 sprite(vec2 at) {
    vec2 within = clamp(0.5 + 0.5 * at, 0.5 / u_atlas.zw, 1.0 - 0.5 / u_atlas.zw);
    return texture2D(u_sprites, (vec2(v_tile, 0.0) + within) / u_atlas.xy);
}
#endif

void main() {
    vec3 color = v_color.rgb;
#ifdef LINKS
    if (v_shown < 0.999) discard;
#endif
#ifdef SHAPES
    vec2 offset = gl_FragCoord.xy - v_place.xy;
    float radius = v_place.z, gap = v_place.w;
#ifdef RINGS
    float inner = gap > 0.0 ? 1.05 * (radius - v_rim.a - gap) : radius;
    float inside = (sprite(offset / inner).r - 0.25) * inner;
    if (gap > 0.0) {
        if (inside < 0.0) color = u_paper;
        inside = radius - length(offset);
    }
#else
    float inside = (sprite(offset / radius).r - 0.25) * radius;
#endif
    if (inside < 0.0) discard;
    if (inside < v_rim.a) color = v_rim.rgb;
#endif
    gl_FragColor = vec4(color, v_color.a);
}
