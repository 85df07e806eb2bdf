# Writes a saved model as source code, or in any other format that io.write has for a model.
#
#   ersatz run export --model runs.safetensors --output lift.c
saved = param("model", "", "the saved model")
output = param("output", "", "the file to write: .c, .py, .m, .f90, .js, .onnx or .html")
overwrite = param("overwrite", False, "replace a file that this script did not write, or that has changed since")

if not saved:
    fail("give the model with --model FILE")
if not output:
    fail("give the file to write with --output FILE, such as lift.c")
model = io.read(saved)
if not hasattr(model, "gradient"):
    fail("%s holds no model" % saved)
io.protect({output: "the export of " + saved.removeprefix("./")}, overwrite)
io.write(output, model)
print("Wrote " + output)
