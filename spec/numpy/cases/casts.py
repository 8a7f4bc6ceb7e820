from harness import ALL, FLOATS, INTEGERS, case, extreme, positive

SHAPES = [(), (0, 3), (5, 3), (3, 67)]

for dtype in ALL:
    lua, python = f'ty.astype(a, "{dtype}")', f'a.astype("{dtype}")'
    if dtype in INTEGERS:
        case(lua, python, dtypes=["bool", *INTEGERS], shapes=SHAPES, values=extreme)
        # What NumPy makes of a float out of range depends on the processor.
        case(lua, python, dtypes=FLOATS, shapes=SHAPES, values=positive)
    else:
        case(lua, python, shapes=SHAPES, values=extreme, signed_zero=True)

case("ty.copy(a)", "a.copy()", values=extreme, signed_zero=True)
case("ty.assign(a, b)", "a[...] = b; a", mixed=True, values=positive, shapes=SHAPES)
case("ty.assign(a, b)", "a[...] = b; a", shapes=[[(5, 3), (3,)], [(5, 3), (5, 1)], [(3,), (2,)]])
case("ty.item(a)", "a.item()", shapes=[(), (1,), (1, 1), (0,), (2,)])
case("ty.totable(a)", "a.tolist()", shapes=[(), (0,), (7,), (5, 3), (2, 0, 3)])
