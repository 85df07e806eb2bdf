// Package gpu trains and evaluates networks on an NVIDIA GPU, as a dnn.Device. It needs the build tag
// cuda, which build.sh sets; without it there is no device.
package gpu
