# Writes a toy solver and its input deck, to try a real simulator's workflow on. It needs only awk.
#
#   ersatz run examples/beam
#
# The solver is a cantilever with a load at its tip. It does not converge if the tip sinks by over 4% of the length.
# Scripts that run a simulator then take these flags:
#
#   --command "awk -f beam.awk beam.inp" --deck beam.inp --result beam.out
#   --read "stress=MAX STRESS,deflection=TIP DEFLECTION,mass=MASS"
#   --bounds width=20:60,height=30:100,load=500:3000,material=category:steel:aluminium

deck = """$ A cantilever of rectangular section, in N, mm and MPa
MATERIAL {{material}}
LENGTH   1000.0
SECTION  {{width:8}} {{height:8}}
LOAD     {{load:.6e}}
"""

solver = r"""# Reads a deck, and writes beam.out.
$1 == "MATERIAL" { material = $2 }
$1 == "LENGTH"   { span = $2 }
$1 == "SECTION"  { width = $2; height = $3 }
$1 == "LOAD"     { load = $2 }
END {
    modulus["steel"] = 210000;    density["steel"] = 7.85e-6
    modulus["aluminium"] = 70000; density["aluminium"] = 2.70e-6
    if (!(material in modulus)) { print "ERROR: unknown material " material; exit 2 }
    inertia = width * height ^ 3 / 12
    deflection = load * span ^ 3 / (3 * modulus[material] * inertia)
    if (deflection > 0.04 * span) { print "ERROR: no convergence after 50 iterations"; exit 1 }
    printf "MAX STRESS (MPA)    = %.9E\n", load * span * height / (2 * inertia) > "beam.out"
    printf "TIP DEFLECTION (MM) = %.9E\n", deflection > "beam.out"
    printf "MASS (KG)           = %.9E\n", density[material] * width * height * span > "beam.out"
    print "converged"
}
"""

io.protect({"beam.inp": "", "beam.awk": ""}, param("overwrite", False, "replace files that have changed since"))
io.write("beam.inp", deck)
io.write("beam.awk", solver)
print("Wrote the deck beam.inp and the solver beam.awk")
