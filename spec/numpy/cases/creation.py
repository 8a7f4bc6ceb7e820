from harness import ALL, case

for dtype in ALL:
    for lua_shape, shape in ("{}", ()), ("{ 0, 3 }", (0, 3)), ("5", 5), ("{ 20, 17 }", (20, 17)):
        for name in "zeros", "ones":
            case(f'ty.{name}({lua_shape}, "{dtype}")', f'np.{name}({shape}, "{dtype}")')
        case(f'ty.full({lua_shape}, 1, "{dtype}")', f'np.full({shape}, 1, "{dtype}")')
    case(
        f'ty.tensor({{ {{ 0, 1 }}, {{ 1, 1 }} }}, "{dtype}")',
        f'np.array([[0, 1], [1, 1]], "{dtype}")',
    )
    case(f'ty.eye(3, "{dtype}")', f'np.eye(3, dtype="{dtype}")')

case("ty.tensor({ 1.5, 2 })", "np.array([1.5, 2])")
case("ty.tensor({ true, false })", "np.array([True, False])")
case("ty.tensor(a)", "np.array(a)")
case("ty.tensor({ { 1, 2 }, { 3 } })", "np.array([[1, 2], [3]])", refused=True)
case('ty.tensor({ 300 }, "uint8")', 'np.array([300], "uint8")', refused=True)
case("ty.zeros({ -1 })", "np.zeros(-1)", refused=True)
case("ty.full({ 2, 3 }, 0 / 0)", "np.full((2, 3), np.nan)")
case("ty.full({ 2, 3 }, a)", "np.full((2, 3), a)", shapes=[(), (3,), (2, 1), (2,)])

case("ty.zeros_like(a)", "np.zeros_like(a)")
case("ty.ones_like(a)", "np.ones_like(a)")
case("ty.full_like(a, 1)", "np.full_like(a, 1)")
case('ty.full_like(a, 2.5, "float32")', 'np.full_like(a, 2.5, "float32")')

for arguments in "0", "5", "1000", "3, 3", "5, 2", "-4, 9, 3", "9, -4, -2", "0.5, 7", "1, 2, 0.1":
    case(f"ty.arange({arguments})", f"np.arange({arguments})")
case('ty.arange(0, 9, 2, "uint8")', 'np.arange(0, 9, 2, "uint8")')
case("ty.arange(0, 1, 0)", "np.arange(0, 1, 0)", refused=True)

for arguments in "0, 1", "0, 1, 0", "2, 3, 1", "5, -5, 7", "0.1, 0.7, 1001":
    case(f"ty.linspace({arguments})", f"np.linspace({arguments})")
case("ty.linspace(0, 1, 7, { endpoint = false })", "np.linspace(0, 1, 7, endpoint=False)")
case('ty.linspace(-5, 5, 8, "int32")', 'np.linspace(-5, 5, 8, dtype="int32")')
case("ty.linspace(0, 1, -1)", "np.linspace(0, 1, -1)", refused=True)

for rows, columns in (0, 0), (2, 5), (5, 2):
    for k in -6, -1, 0, 1, 4:
        case(f"ty.eye({rows}, {columns}, {{ k = {k} }})", f"np.eye({rows}, {columns}, {k})")
