package limit

import (
	"math"
	"testing"
	"testing/fstest"
)

func tree(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func TestTheLeastLimitOfNestedGroups(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  float64
	}{
		"no groups": {nil, math.Inf(1)},
		"version 2, with the limit on the job above the task": {map[string]string{
			"proc/self/cgroup":                            "0::/slurm/job_7/task_0",
			"sys/fs/cgroup/slurm/memory.max":              "9000",
			"sys/fs/cgroup/slurm/job_7/memory.max":        "4000",
			"sys/fs/cgroup/slurm/job_7/task_0/memory.max": "max",
			"sys/fs/cgroup/slurm/job_8/memory.max":        "10",
		}, 4000},
		"version 2, in a container's own namespace": {map[string]string{
			"proc/self/cgroup":         "0::/",
			"sys/fs/cgroup/memory.max": "5000",
		}, 5000},
		"version 1, beside other controllers": {map[string]string{
			"proc/self/cgroup": "5:cpu:/other\n4:memory:/job_7/step\n0::/",
			"sys/fs/cgroup/memory/job_7/memory.limit_in_bytes":      "3000",
			"sys/fs/cgroup/memory/job_7/step/memory.limit_in_bytes": "9223372036854771712",
			"sys/fs/cgroup/memory/other/memory.limit_in_bytes":      "10",
		}, 3000},
		"version 1, mounted elsewhere and from a group below the root": {map[string]string{
			"proc/self/cgroup": "4:cpu,memory:/docker/abc/inner",
			"proc/self/mountinfo": "1 0 0:1 / /cg/pids rw - cgroup cgroup rw,pids\n" +
				"2 0 0:2 /docker/abc /cg/both rw shared:1 - cgroup cgroup rw,cpu,memory",
			"cg/both/memory.limit_in_bytes":       "8000",
			"cg/both/inner/memory.limit_in_bytes": "2000",
		}, 2000},
	} {
		if got := cgroupBytes(tree(c.files)); got != c.want {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}

func TestASlurmJobsMemory(t *testing.T) {
	for want, variables := range map[float64]map[string]string{
		100 << 20:   {"SLURM_MEM_PER_NODE": "100", "SLURM_CPUS_ON_NODE": "4"},
		400 << 20:   {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "4"},
		math.Inf(1): {"SLURM_MEM_PER_NODE": "0"}, // all of the node's
	} {
		if got := slurmBytes(func(name string) string { return variables[name] }); got != want {
			t.Errorf("%v: got %g, want %g", variables, got, want)
		}
	}
}

func FuzzGroups(f *testing.F) {
	f.Add("4:memory:/a/../b\n0::/c", "2 0 0:2 /a /cg rw - cgroup cgroup rw,memory")
	f.Fuzz(func(t *testing.T, groups, mounts string) {
		got := cgroupBytes(tree(map[string]string{"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}))
		if !math.IsInf(got, 1) {
			t.Errorf("a tree without limits gave %g", got)
		}
	})
}
