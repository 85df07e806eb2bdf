# What the models of single families know of their own error.

def test_a_process_fits_each_output_alone():
    X, T = sample.uniform(40, 3, seed=1), sample.uniform(200, 3, seed=2)
    f = lambda X: column_stack([X[:, 0] + X[:, 1], sin(5 * X[:, 2])])
    both, alone = kernel.gp(X, f(X)), kernel.gp(X, f(X)[:, 1])
    assert.eq(both(T)[:, 1], alone(T))
    assert.close(both(0.9 * T), f(0.9 * T), atol=1e-4)
    assert.eq([both.length_scales[1], both.noise[1]], [alone.length_scales, alone.noise])
    assert.eq([both.coefficients.shape, both.variance(T).shape], [(40, 2), (200, 2)])
    assert.eq(kernel.gp(X, f(X), kernel="matern52").kernel, "matern52")
    io.write("both.onnx", both)
    io.write("both.safetensors", both)
    opened = io.read("both.safetensors")
    assert.eq([type(opened), opened(T), opened.signal], ["kernel_model", both(T), both.signal])
