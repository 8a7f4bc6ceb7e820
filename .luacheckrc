std = "luajit"
-- StyLua wraps the code; a long string or annotation may stay whole.
max_line_length = false
self = false
files["spec"] = { std = "+busted" }
