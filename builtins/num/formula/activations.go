package formula

// An Activation is a formula with the name that scripts and saved networks know it by.
type Activation struct {
	Name    string
	Formula *Formula
}

// Activations lists the built-in activations. Their names, kernels and exports all follow from it. After changing it,
// run go generate ./builtins/num/simd and gpu/ptx.sh.
var Activations = []Activation{
	{"relu", Trace(relu)},
	{"relu6", Trace(relu6)},
	{"elu", Trace(exponentialLinear(1, 1))},
	{"selu", Trace(exponentialLinear(seluScale, seluAlpha))},
	{"softplus", Trace(softplus)},
	{"softsign", Trace(softsign)},
	{"sigmoid", Trace(sigmoid)},
	{"tanh", Trace(tanh)},
	{"sin", Trace(sin)},
}

// With these, SELU keeps a mean of 0 and a variance of 1 from layer to layer.
const (
	seluScale = 1.0507009873554805
	seluAlpha = 1.6732632423543772
)

func relu(z *Term) (value, slope *Term) { return z.AtLeast(0), z.Above(0, 1, 0) }

func relu6(z *Term) (value, slope *Term) {
	return z.AtLeast(0).AtMost(6), z.Above(0, z.Below(6, 1, 0), 0)
}

// exponentialLinear is scale z above zero, and scale alpha (exp(z) - 1) below.
func exponentialLinear(scale, alpha float64) func(z *Term) (value, slope *Term) {
	return func(z *Term) (value, slope *Term) {
		negative := z.AtMost(0)
		value = z.Above(0, z.Mul(scale), negative.Expm1().Mul(scale*alpha))
		slope = z.Above(0, scale, negative.Exp().Mul(scale*alpha))
		return value, slope
	}
}

// softplus is log(1 + exp(z)), in a form that cannot overflow.
func softplus(z *Term) (value, slope *Term) {
	decay := z.Abs().Mul(-1).Exp()
	value = decay.Log1pUnit().Add(z.AtLeast(0))
	slope = z.Below(0, decay, 1).Div(decay.Add(1))
	return value, slope
}

// softsign is z / (1 + |z|).
func softsign(z *Term) (value, slope *Term) {
	r := z.Abs().Add(1).Reciprocal()
	return z.Mul(r), r.Mul(r)
}

// sigmoid is 1 / (1 + exp(-z)), in a form that is accurate in both tails.
func sigmoid(z *Term) (value, slope *Term) {
	decay := z.Abs().Mul(-1).Exp()
	large := decay.Add(1).Reciprocal()
	small := decay.Mul(large)
	return z.Below(0, small, large), small.Mul(large)
}

func tanh(z *Term) (value, slope *Term) {
	value = z.Tanh()
	return value, value.SubFrom(1).Mul(value.Add(1))
}

func sin(z *Term) (value, slope *Term) { return z.Sin(), z.Cos() }
