package schema

// An image's reference, such as "python:3.12", or a struct with ref or build and any of cpus, memory_mb, processes and build_timeout.
#Image: #ImageRef | #ImageFields

// The name of an image that the container engine has, such as "python:3.12".
#ImageRef: string & =~"^[A-Za-z0-9][A-Za-z0-9_.:/@-]*$"

// An image, and the limits on each container that is made from it.
#ImageFields: {
	// The image's name.
	ref?: #ImageRef

	// A Dockerfile, or a folder with one and its context, relative to the file that declares it.
	build?: string & !="" & !~"^/"

	// The time limit for the build, such as "30m".
	build_timeout: *"30m" | #Duration

	// How many processors' time it may use, from 0.01 to 1024.
	cpus: *2 | number & >=0.01 & <=1024

	// Its memory in MiB, from 16 to 10000000.
	memory_mb: *4096 | int & >=16 & <=10000000

	// How many processes and threads it may have, from 8 to 1000000.
	processes: *1024 | int & >=8 & <=1000000
}
