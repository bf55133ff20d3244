// Glyphs are opaque, so any order of drawing gives the same picture. Supersampling smooths their edges.
uniform sampler2D u_sprites;  // the shapes' distance fields, or the pictures
uniform vec4 u_atlas;
uniform vec3 u_piece;
uniform vec3 u_paper;

varying vec4 v_color;
#if defined(SHAPES) || defined(PICTURES)
varying vec4 v_rim;
varying vec4 v_glyph;
#endif
#ifdef LINKS
varying float v_shown;
#endif

void main() {
    vec3 color = v_color.rgb;
#ifdef LINKS
    if (v_shown < 0.999) discard;
#endif
#if defined(SHAPES) || defined(PICTURES)
    vec2 at = (vec2(2.0, -2.0) * (gl_PointCoord - 0.5) + u_piece.xy) / u_piece.z;  // from -1 to 1, y downwards
#ifdef PICTURES
    vec2 sides = u_atlas.zw / max(u_atlas.z, u_atlas.w) * v_glyph.z, room = sides - abs(at) * v_glyph.z;
    float inside = min(room.x, room.y);
    float border = v_rim.a + v_glyph.w + (v_glyph.z - v_rim.a) * FRAME_WIDTH;
    vec2 within = clamp(0.5 + 0.5 * at * v_glyph.z / (sides - border), 0.5 / u_atlas.zw, 1.0 - 0.5 / u_atlas.zw);
    vec2 tile = floor(v_glyph.xy + 0.05);
    vec3 picture = texture2D(u_sprites, (tile + within) / u_atlas.xy).rgb;
    if (inside > border) color = mix(picture, u_paper, (v_glyph.x - tile.x) / 0.9);
#else
    vec2 within = clamp(0.5 + 0.5 * at, 0.5 / u_atlas.zw, 1.0 - 0.5 / u_atlas.zw);
    float inside = (texture2D(u_sprites, (v_glyph.xy + within) / u_atlas.xy).r - 0.25) * v_glyph.z;
#endif
    if (inside < 0.0) discard;
    if (inside < v_rim.a + v_glyph.w) color = inside < v_rim.a ? v_rim.rgb : u_paper;
#endif
    gl_FragColor = vec4(color, v_color.a);
}
