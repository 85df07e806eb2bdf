package limit

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// bytesOf reads a positive number. Anything else, such as "max" or nothing, sets no limit.
func bytesOf(text string) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n > 0) {
		return math.Inf(1)
	}
	return n
}

// slurmBytes returns the memory that a Slurm job asked for. It counts also where no control group enforces it.
func slurmBytes(getenv func(string) string) float64 {
	const mebibyte = 1 << 20 // Slurm's unit
	perNode := bytesOf(getenv("SLURM_MEM_PER_NODE"))
	perCPU := bytesOf(getenv("SLURM_MEM_PER_CPU")) * bytesOf(getenv("SLURM_CPUS_ON_NODE"))
	return min(perNode, perCPU) * mebibyte
}

// cgroupBytes returns the least memory limit of this process's control group and of the groups above it, in either
// version of Linux's interface. root is the whole file system.
func cgroupBytes(root fs.FS) float64 {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/")) // a missing file sets no limit
		return string(text)
	}
	least := math.Inf(1)
	mounts := read("/proc/self/mountinfo")
	for line := range strings.Lines(read("/proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // the hierarchy, its controllers, the group
		if len(fields) < 3 {
			continue
		}
		h := version2
		if slices.Contains(strings.Split(fields[1], ","), "memory") {
			h = version1
		} else if fields[1] != "" {
			continue
		}
		folder, top := h.mount(mounts)
		group := path.Join("/", strings.TrimPrefix(fields[2]+"/", strings.TrimSuffix(top, "/")+"/"))
		for ; ; group = path.Dir(group) {
			least = min(least, bytesOf(read(path.Join(folder, group, h.limitFile))))
			if group == "/" {
				break
			}
		}
	}
	return least
}

// A hierarchy is a tree of control groups that can limit memory.
type hierarchy struct{ fileSystem, option, usualFolder, limitFile string }

var (
	version1 = hierarchy{"cgroup", "memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"}
	version2 = hierarchy{"cgroup2", "", "/sys/fs/cgroup", "memory.max"}
)

// mount returns where the hierarchy is mounted, and which group is at its top there: in a container, not the root.
func (h hierarchy) mount(mountinfo string) (folder, top string) {
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		place := strings.Fields(before) // two ids, the device, the top, the folder, ...
		kind := strings.Fields(after)   // the file system, its source, its options
		if len(place) < 5 || len(kind) < 3 || kind[0] != h.fileSystem {
			continue
		}
		if h.option == "" || slices.Contains(strings.Split(kind[2], ","), h.option) {
			return place[4], place[3]
		}
	}
	return h.usualFolder, "/"
}
