--- The part of cairo that plots use. It brings X11 and fontconfig with it, so it is never linked.
local errors = require("tycho.errors")
local ffi = require("ffi")

ffi.cdef([[
void *ty_cairo_pin(const char *file, int flags) asm("dlopen");
typedef int (*ty_cairo_writer)(void *closure, const char *bytes, unsigned length);
const char *cairo_status_to_string(int status);

void *cairo_image_surface_create(int format, int width, int height);
void *cairo_pdf_surface_create_for_stream(ty_cairo_writer, void *, double width, double height);
void *cairo_svg_surface_create_for_stream(ty_cairo_writer, void *, double width, double height);
unsigned char *cairo_image_surface_get_data(void *surface);
int cairo_surface_write_to_png_stream(void *surface, ty_cairo_writer, void *);
int cairo_surface_status(void *surface);
void cairo_surface_mark_dirty(void *surface);
void cairo_surface_finish(void *surface);
void cairo_surface_destroy(void *surface);

void *cairo_create(void *surface);
int cairo_status(void *cr);
void cairo_destroy(void *cr);
void cairo_save(void *cr);
void cairo_restore(void *cr);
void cairo_scale(void *cr, double x, double y);
void cairo_translate(void *cr, double x, double y);
void cairo_rotate(void *cr, double angle);
void cairo_set_source_rgba(void *cr, double red, double green, double blue, double alpha);
void cairo_set_source_surface(void *cr, void *surface, double x, double y);
void cairo_set_line_width(void *cr, double width);
void cairo_set_line_cap(void *cr, int cap);
void cairo_set_line_join(void *cr, int join);
void cairo_move_to(void *cr, double x, double y);
void cairo_line_to(void *cr, double x, double y);
void cairo_rectangle(void *cr, double x, double y, double width, double height);
void cairo_paint(void *cr);
void cairo_stroke(void *cr);
void cairo_fill(void *cr);
void cairo_select_font_face(void *cr, const char *family, int slant, int weight);
void cairo_set_font_size(void *cr, double size);
void cairo_text_extents(void *cr, const char *text, void *extents);
void cairo_show_text(void *cr, const char *text);
]])

local FILE, LOAD_NOW = "libcairo.so.2", 2

local is_loaded, library = pcall(ffi.load, FILE)
if not is_loaded and library:find(FILE, 1, true) then
  errors.raise("save: pictures need the cairo library: %s", library)
elseif not is_loaded then -- refused by restricted mode
  error(library, 0)
end
-- LuaJIT would unload it with the state, and so lose its caches of fonts without freeing them.
ffi.C.ty_cairo_pin(FILE, LOAD_NOW)

local M = {}

local ARGB32, RGB24 = 0, 1

--- Pixels of a PNG file, and of images within the others, to one unit of the page.
M.DENSITY = 2

--- `pen:stroke()` calls `cairo_stroke`.
local Pen = setmetatable({}, {
  __index = function(methods, name)
    local call = library["cairo_" .. name]
    methods[name] = function(pen, ...)
      call(pen.cr, ...)
    end
    return methods[name]
  end,
})
Pen.__index = Pen

local function check(status)
  if status ~= 0 then
    errors.raise("save: cairo failed: %s", ffi.string(library.cairo_status_to_string(status)))
  end
end

--- Paints an image at the origin. `pixel(x, y)` gives red, green, blue and opacity, or nothing.
function Pen:image(width, height, pixel)
  local image = library.cairo_image_surface_create(ARGB32, width, height)
  check(library.cairo_surface_status(ffi.gc(image, library.cairo_surface_destroy)))
  local pixels = ffi.cast("uint32_t *", library.cairo_image_surface_get_data(image))
  local floor = math.floor
  for i = 0, width * height - 1 do
    local red, green, blue, opacity = pixel(i % width, floor(i / width))
    if red then
      local upper = floor(255 * opacity) * 256 + floor(red * opacity)
      pixels[i] = (upper * 256 + floor(green * opacity)) * 256 + floor(blue * opacity)
    end
  end
  library.cairo_surface_mark_dirty(image)
  self:set_source_surface(image, 0, 0)
  self:paint()
  library.cairo_surface_destroy(ffi.gc(image, nil))
end

--- The bytes of a file with what `draw` draws. Its units are CSS pixels, 96 to the inch.
---@param format "png"|"svg"|"pdf"
---@param width integer
---@param height integer
---@param draw fun(pen: any)
---@return string
function M.render(format, width, height, draw)
  local parts = {}
  local writer = ffi.cast("ty_cairo_writer", function(_, bytes, length)
    parts[#parts + 1] = ffi.string(bytes, length)
    return 0
  end)
  local scale = format == "png" and M.DENSITY or 72 / 96
  local surface = format == "png"
      and library.cairo_image_surface_create(RGB24, scale * width, scale * height)
    or library["cairo_" .. format .. "_surface_create_for_stream"](
      writer,
      nil,
      scale * width,
      scale * height
    )
  local pen = setmetatable({ cr = library.cairo_create(surface) }, Pen)
  pen:scale(scale, scale)
  local succeeded, problem = pcall(draw, pen)
  local status = library.cairo_status(pen.cr)
  pen:destroy()
  if succeeded and status == 0 and format == "png" then
    status = library.cairo_surface_write_to_png_stream(surface, writer, nil)
  end
  library.cairo_surface_finish(surface)
  status = status ~= 0 and status or library.cairo_surface_status(surface)
  library.cairo_surface_destroy(surface)
  writer:free() ---@diagnostic disable-line: undefined-field
  if not succeeded then
    error(problem, 0)
  end
  check(status)
  return table.concat(parts)
end
jit.off(M.render) -- C may call back only into interpreted code

return M
