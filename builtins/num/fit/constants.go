package fit

// The constants of fit, in one place.

// Sizes.
const (
	folds          = 5
	probeCount     = 1536 // points of the region at which candidates are compared
	mostSearchRows = 2000 // that a candidate sees before it is chosen
	mostHeldRows   = 2000
	manyRows       = 4000 // from here on, held-out rows can be spared for good
	fewRows        = 150  // below this, one fold cannot rank candidates
	enoughHeldRows = 200  // further folds are not run
	mostFinalists  = 12
	mostPerFamily  = 5
	mostBehind     = 2 // of a family other than the leader's, unless they are close behind
	mostMembers    = 8
)

// Precision.
const (
	exact         = 1e-12 // a relative error below which nothing is left to gain
	rounding      = 1e-16 // the least relative error that is ever claimed
	leastVariance = 1e-34 // of values of size 1: that of their rounding
)

// The search.
const (
	sharedEffort      = 0.6  // the share of the effort that iterative estimators get when other families take part
	noisyShare        = 0.55 // a model whose error at its own samples is this share of that at others has met noise
	relativesPerRung  = 2
	leaveOneOutRows   = 10.0 // the leave-one-out error counts as so many held-out rows
	hopeless          = 4    // iterative candidates this far behind after a rung do not catch up
	correctionGain    = 0.8
	finalistReach     = 30   // times the least error
	easy              = 1e-3 // an error, over the spread, below which the leaders seldom differ by chance alone
	mostOnLevelWeight = 400
	unresolvedShare   = 1.5  // the error at a bend finer than the samples, over the bend
	closeBehind       = 1.15 // times the least error
	stalled           = 0.95 // a rung that leaves this share of the error has done nothing
	finalWork         = 4    // that the final copies of an iterative candidate share
	foldWork          = 2    // that it gets on each further fold
)

// Gradients and cheap runs.
const (
	confirmedLeaders = 3   // quick candidates that meet every fold before such data are adopted or refused
	gradientLoss     = 1.5 // gradients are refused if they multiply the error by more than this
	cheapGain        = 0.8 // and cheap runs unless they leave at most this share of it
	// Derivatives contradict the values if they are off by a share leastBias, which is biasScore standard errors, and
	// if that changes the input's effect by biasOverError times the error of a model of the values.
	leastBias     = 0.1
	biasScore     = 3
	biasOverError = 1.5
)

// rungs lists how many candidates go on in a race, the work that they then have had, and whether larger relatives of
// the best join them.
var rungs = []struct {
	keep int
	work float64
	grow bool
}{{9, 3, true}, {5, 7, true}, {4, 14, false}, {2, 26, false}}

// Outliers. Scores are in robust standard deviations.
const (
	fewestRowsForOutliers = 15
	mostOutlierRows       = 600 // that a detector is fitted to
	mostOutlierShare      = 0.12
	suitable              = 2    // coordinates whose typical residual is within this factor of the best
	harmless              = 1e-6 // a residual, in values of size 1
	suspectScore          = 3.5
	unveiledScore         = 5 // of a row that shows once the first suspects are left out
	glaringGap            = 4 // times the greatest score or residual of the others: rough ground is no excuse
	outlierScore          = 7
	outlierGap            = 1.5 // times the score of any other row with a like residual
	outlierResidual       = 5   // times the root mean square of their residuals
	nearbyGap             = 5   // times the residuals of its neighbours
	alikeGap              = 8   // and of the rows whose predictions are most like its own
	alikeRows             = 4
	witnessSize           = 20 // times the usual residual
	codeSize              = 20 // times the range of the other values
)

// A tuning holds the constants of the assessment. TestTuning chose them.
type tuning struct {
	ScaleByScores float64 // the weight of the mean of ratios, beside the ratio of means, in a candidate's scale
	LeastScale    float64 // of a variance that was tested between levels
	OnLevels      float64 // the weight of errors at the levels, beside those between them
	Averaging     float64 // the share of its copies' ambiguity that is taken off a candidate's error
	CopyPower     float64 // copies weigh as their variance to minus this power
	Coarser       float64 // the weight of errors on a full grid with a level left out, which is not the one fitted
	Finer         float64 // the least share of those that is left when the level is put back
	ClaimWeight   float64 // of a candidate's claim, beside its held-out error
	Spread        float64 // the weight of the members' spread in the blend's variance

	// The weights in the estimate, beside the blend's variance, of the jackknife and the members' claims and variances.
	Jackknife, Claims, Own float64
	LeastOwn               float64 // the least share of those variances, if levels were held out
	Sharpness              float64 // the estimate of an accurate fit is raised to 1 plus this

	// The standard deviations of the priors on the slopes of the variance. The inputs share theirs.
	ValueSlopes, InputSlopes, VarianceSlope float64

	Widening        float64 // a factor on the intervals of deterministic runs
	WideningBetween float64 // and a further one between the levels of a full grid
}

var tuned = tuning{
	ScaleByScores: 0.333, LeastScale: 0.3, OnLevels: 3, Averaging: 0.667, CopyPower: 0.5, Coarser: 0.01, Finer: 0.01,
	ClaimWeight: 0.133, Spread: 0.75, Jackknife: 0.13, Claims: 0.133, Own: 0.2, Sharpness: 0.06,
	LeastOwn: 0.25, ValueSlopes: 0.13, InputSlopes: 0.75, VarianceSlope: 0.15, Widening: 1.3, WideningBetween: 2,
}
