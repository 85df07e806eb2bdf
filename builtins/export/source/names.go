package source

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// identifier makes a name of ASCII letters, digits and underscores, which starts with a letter, of that of a file. To a
// reserved one it adds _model.
func identifier(stem string, longest int, reserved func(name string) bool) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(stem))
	name := strings.Join(strings.FieldsFunc(unaccented, func(r rune) bool { return !isAlphanumeric(r) }), "_")
	if name == "" || unicode.IsDigit(rune(name[0])) {
		name = "model_" + name
	}
	name = shortened(name, longest)
	if reserved(name) {
		const suffix = "_model"
		return shortened(name, longest-len(suffix)) + suffix
	}
	return name
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func shortened(name string, longest int) string {
	return strings.TrimRight(name[:min(len(name), longest)], "_")
}

// longestName is longer than that of any file.
const longestName = 300

func isAmong(name, words string) bool { return slices.Contains(strings.Fields(words), name) }

// reservedInC covers C and C++, and what their libraries declare: a function of such a name would replace theirs in the
// whole program.
func reservedInC(name string) bool {
	const keywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
		const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else
		enum explicit export extern false float for friend goto if inline int long main mutable namespace new noexcept
		not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
		return short signed sizeof static static_assert static_cast std struct switch template this thread_local throw
		true try typedef typeid typename typeof union unsigned using virtual void volatile while xor xor_eq linux unix`
	const mathematics = `acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp exp10 exp2
		expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma
		llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup
		pow pow10 remainder remquo rint round roundeven scalb scalbln scalbn signbit significand sin sincos sinh sqrt
		tan tanh tgamma trunc y0 y1 yn fadd fsub fmul fdiv ffma fsqrt dadd dsub dmul ddiv dfma dsqrt cabs cacos cacosh
		carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj creal csin csinh csqrt ctan ctanh`
	const library = `abort abs access alarm alloca assert atexit atof atoi atol bcmp bcopy bind bsearch bzero calloc
		canonicalize clock close complex connect div dup errno exit fclose fflush ffs fgetc fgets fopen fork fpclassify
		fprintf fputc fputs fread free fscanf fseek fwrite getc getchar getenv gets index isalnum isalpha isascii
		isblank iscntrl isdigit isfinite isgraph isgreater isless islower isnormal isprint ispunct isspace isunordered
		isupper isxdigit iszero kill labs ldiv link listen llabs malloc math_errhandling memchr memcmp memcpy memmove
		memset nice open pause perror pipe poll printf putc putchar puts qsort raise rand random read realloc recv
		remove rename rewind rindex scanf select send signal signgam sleep snprintf socket sprintf srand sscanf stat
		stderr stdin stdout strcat strchr strcmp strcpy strdup strlen strncat strncmp strncpy strstr strtod strtok
		strtol sync system time times tolower toupper wait write EOF FILE I INFINITY NAN NULL`
	isMacroOrType := regexp.MustCompile(`^(M_|FP_|HUGE_VAL|MATH_)|_t$`).MatchString(name)
	ofOtherPrecision := isAmong(strings.TrimSuffix(name, "f"), mathematics) ||
		isAmong(strings.TrimSuffix(name, "l"), mathematics)
	return isAmong(name, keywords) || isAmong(name, library) || isMacroOrType || ofOtherPrecision
}

// reservedInPython covers the keywords, and what the file itself uses.
func reservedInPython(name string) bool {
	return isAmong(name, `False None True and as assert async await break class continue def del elif else except
		finally for from global if import in is lambda nonlocal not or pass raise return try while with yield
		ValueError float int len np range`)
}

// reservedInMATLAB covers the keywords, also Octave's, and the functions that the file itself calls.
func reservedInMATLAB(name string) bool {
	return isAmong(name, `break case catch classdef continue do else elseif end end_try_catch end_unwind_protect
		endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods endparfor endproperties
		endspmd endswitch endwhile for function global if otherwise parfor persistent return spmd switch try until
		unwind_protect unwind_protect_cleanup while
		Inf NaN abs any diff double error exp full horzcat isempty islogical ismatrix isnan isnumeric isreal isvector
		log max min numel power repelem reshape sin size sparse sqrt struct sum tanh zeros`)
}

// reservedInFortran covers the intrinsic procedures, which a caller would get in its place, and the names that the
// subroutine itself uses. Fortran reserves no keywords.
func reservedInFortran(name string) bool {
	return isAmong(strings.ToLower(name), `i x y
		abort abs access achar acos acosh adjustl adjustr aimag aint alarm all allocated alog alog10 amax0 amax1 amin0
		amin1 amod and anint any asin asinh associated atan atan2 atanh bit_size btest cabs ccos ceiling cexp char
		clog cmplx complex conjg cos cosh count cpu_time cshift csin csqrt dabs dacos dasin datan datan2 date_and_time
		dble dcos dcosh ddim dexp digits dim dint dlog dlog10 dmax1 dmin1 dmod dnint dot_product dprod dsign dsin dsinh
		dsqrt dtan dtanh eoshift epsilon erf erfc exit exp exponent findloc float floor flush fraction free gamma huge
		hypot iabs iachar iand ibclr ibits ibset ichar idim idint idnint ieor ifix index int ior ishft ishftc isign
		kill kind lbound len len_trim lge lgt link lle llt log log10 log_gamma logical matmul max max0 max1 maxexponent
		maxloc maxval merge min min0 min1 minexponent minloc minval mod modulo mvbits nearest nint norm2 not null or
		pack parity precision present product radix rand random_number random_seed range rank real rename repeat
		reshape rrspacing scale scan second selected_int_kind selected_real_kind set_exponent shape sign signal sin
		sinh size sleep sngl spacing spread sqrt stat sum system system_clock tan tanh time tiny transfer transpose
		trim ubound unpack verify`)
}

// reservedInJavaScript covers the keywords, and globals that a variable cannot or should not replace.
func reservedInJavaScript(name string) bool {
	return isAmong(name, `arguments await break case catch class const continue debugger default delete do else enum
		eval export extends false finally for function if implements import in instanceof interface let new null
		package private protected public return static super switch this throw true try typeof undefined var void
		while with yield Array Boolean Date Error Float64Array Function Infinity JSON Map Math NaN Number Object
		Promise RangeError Set String Symbol TypeError alert close closed console crypto document event exports fetch
		focus frames globalThis history length location module name navigator open origin parent performance print
		process require screen self status stop top window`)
}
