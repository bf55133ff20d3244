// Glyphs are opaque, so the picture is the same however many instalments drew it.
uniform sampler2D u_sprites;  // the shapes' distance fields, or the pictures
uniform vec4 u_atlas;         // columns, rows, and a tile's width and height in texels
uniform vec3 u_paper;
uniform float u_line;

varying vec4 v_color;
#if defined(SHAPES) || defined(PICTURES)
varying vec4 v_rim;
varying vec4 v_place;
varying vec3 v_tile;
#endif
#ifdef LINKS
varying float v_shown;
#endif

#if defined(SHAPES) || defined(PICTURES)
vec4 sprite(vec2 at) {
    vec2 within = clamp(0.5 + 0.5 * at, 0.5 / u_atlas.zw, 1.0 - 0.5 / u_atlas.zw);
    return texture2D(u_sprites, (v_tile.xy + within) / u_atlas.xy);
}
#endif

void main() {
    vec3 color = v_color.rgb;
#ifdef LINKS
    if (v_shown < 0.999) discard;
#endif
#if defined(SHAPES) || defined(PICTURES)
    vec2 offset = gl_FragCoord.xy - v_place.xy;
    float radius = v_place.z, gap = v_place.w;
#ifdef PICTURES
    vec2 sides = u_atlas.zw / max(u_atlas.z, u_atlas.w) * radius, room = sides - abs(offset);
    float inside = min(room.x, room.y), border = v_rim.a + gap + min((radius - v_rim.a) * FRAME_WIDTH, 3.0 * u_line);
    vec3 picture = mix(sprite(offset / (sides - border)).rgb, u_paper, v_tile.z);
    if (inside > border) color = picture;
    if (inside < v_rim.a + gap) color = u_paper;
#else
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
#endif
    if (inside < 0.0) discard;
    if (inside < v_rim.a) color = v_rim.rgb;
#endif
    gl_FragColor = vec4(color, v_color.a);
}
