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
	mostFinalists  = 12
	mostPerFamily  = 5
	mostMembers    = 6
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
	unresolvedShare   = 1.5 // the error at a bend finer than the samples, over the bend
	foldWork          = 2   // that an iterative candidate gets on each further fold
)

// rungs lists how many candidates go on in a race, the work that they then have had, and whether larger relatives of
// the best join them.
var rungs = []struct {
	keep int
	work float64
	grow bool
}{{9, 3, true}, {5, 7, true}, {4, 14, false}}

// Outliers. Scores are in robust standard deviations.
const (
	fewestRowsForOutliers = 15
	mostOutlierRows       = 600 // that a detector is fitted to
	mostOutlierShare      = 0.12
	suitable              = 2 // coordinates whose typical residual is within this factor of the best
	suspectScore          = 3.5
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
	ScaleByRatios  float64 // the weight of the mean of ratios, beside the ratio of means, in a candidate's scale
	OwnRows        float64 // how many points of the region the candidate's own scale counts for
	ShiftUp        float64 // the power of the claimed rise in variance from the folds to the region that is believed
	ShiftDown      float64 // and that of a fall
	ShiftSlack     float64 // a rise by this factor is ignored
	FallSlack      float64 // and so is a fall by this one
	LeastScale     float64 // of a variance that was tested between levels
	OnLevels       float64 // the weight of errors at the levels, beside those between them
	HeldFloor      float64 // a claim is at least this share of the held-out error
	ConsensusSlack float64 // standard deviations that a rival may be off
	ClaimFloor     float64 // a candidate's error is at least this share of its claim
	ClaimWeight    float64 // and its claim weighs this much beside the held-out error
	CopyPower      float64 // copies of a candidate weigh as their variance to minus this power
	Spread         float64 // the weight of the members' spread in the blend's variance
	Jackknife      float64 // the weight of the jackknife in the estimate, beside the variance
	Claims         float64 // and that of the members' claims
	Own            float64 // and of their own variances
	JackknifeSize  float64
	Rivals         float64 // the share of the distance to close rivals that the error is at least
	// The standard deviations of the priors on the slopes of the variance. The inputs share theirs.
	ValueSlopes, InputSlopes, VarianceSlope float64
	Margin                                  float64 // a factor on the estimate
	WideningBetween                         float64 // and a further one between the levels of a full grid
	Widening                                float64 // and one on the intervals of deterministic runs
}

var tuned = tuning{
	ScaleByRatios: 0.333, OwnRows: 1, ShiftUp: 1, ShiftDown: 0.333, ShiftSlack: 4.5, FallSlack: 13.3, LeastScale: 0.03,
	OnLevels: 3, HeldFloor: 0.5, ConsensusSlack: 4.5, ClaimFloor: 0.5, ClaimWeight: 0.2, CopyPower: 0.5, Spread: 0.5,
	Jackknife: 0.13, Claims: 0.133, Own: 0.2, JackknifeSize: 1, Rivals: 0.3, ValueSlopes: 0.13, InputSlopes: 0.5,
	VarianceSlope: 0.15, Margin: 1, WideningBetween: 2, Widening: 1.1,
}
