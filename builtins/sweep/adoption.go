package sweep

import (
	"ersatz/builtins/store/digest"
	"ersatz/builtins/store/records"
)

// An Identity is the digest of a sweep's function, or of one value of a setting. That of format 1 covers less.
type Identity struct {
	Name    string `json:"name"` // of the setting, with its label; "" for the function
	Digest  string `json:"digest"`
	Format1 string `json:"format1"`
}

// Digests returns a record's Values.
func Digests(settings map[string]Identity) digest.Set {
	set := digest.Set{}
	for name, setting := range settings {
		set[name] = setting.Digest
	}
	return set
}

// An adoption says what a digest of format 1 stands for. The first script that matches it decides that, so any
// later change is seen in full.
type adoption struct {
	records.Header
	Identity
}

type adoptions struct {
	log   records.Log[adoption]
	known map[[2]string]string // digests, by name and digest of format 1
	fresh []*adoption
}

func (a *adoptions) readAdoptions(dir string) error {
	a.log = records.Log[adoption]{Dir: dir, Name: "adopted", Format: Format}
	a.known = map[[2]string]string{}
	return a.log.Read(func(r *adoption) { a.known[[2]string{r.Name, r.Format1}] = r.Digest })
}

// digestOf returns what a digest that a record has for something stands for, in today's format.
func (a *adoptions) digestOf(r *Record, today Identity, stored string) string {
	if r.Format > 1 || stored != today.Format1 {
		return stored
	}
	if adopted, ok := a.known[[2]string{today.Name, stored}]; ok {
		return adopted
	}
	return today.Digest
}

func (a *adoptions) adopt(today Identity) {
	key := [2]string{today.Name, today.Format1}
	if _, ok := a.known[key]; !ok && today.Digest != today.Format1 {
		a.known[key] = today.Digest
		a.fresh = append(a.fresh, &adoption{records.Header{Format: Format}, today})
	}
}

// HasAdopted reports whether records of format 1 were taken as current, for the first time, although their
// digests cannot show it.
func (a *adoptions) HasAdopted() bool { return len(a.fresh) > 0 }

// KeepAdoptions stores what they were taken to match.
func (c *Contents) KeepAdoptions() error {
	if err := c.store.writeCode(); err != nil {
		return err
	}
	return c.log.Append(c.fresh...)
}
