#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Which GPUs a job sees'
. "$(dirname "$0")/lib.sh"

test_expect_success 'GPUs are counted once each, and not shared' '
	prints "1 Node, 4 Cores, 2 GPUs" with_gpus flux start flux resource info &&
	prints_sorted "0 1" with_gpus flux start flux submit --cc=1-2 -g1 --quiet \
		--watch sh -c "printenv CUDA_VISIBLE_DEVICES
			touch gpu{cc}; await-file gpu1; await-file gpu2"
'

test_expect_success 'a job sees only the GPUs that it asked for' '
	prints "0,1 -1" with_gpus flux start "
		flux run -g2 printenv CUDA_VISIBLE_DEVICES
		flux run printenv CUDA_VISIBLE_DEVICES" &&
	refuses unsatisfiable env -u HWLOC_SYNTHETIC \
		HWLOC_XMLFILE="$test_source/lib/gpus.xml" flux start flux run -g3 true
'

test_expect_success 'an inherited CUDA_VISIBLE_DEVICES is honoured' '
	prints "1 Node, 4 Cores, 1 GPU 1" with_gpus CUDA_VISIBLE_DEVICES=1 \
		flux start "flux resource info; flux run -g1 printenv CUDA_VISIBLE_DEVICES"
'

test_expect_success 'per-task gives each task its own' '
	prints_sorted "0: 0 1: 1" with_gpus flux start flux run -l -n2 -g1 \
		-o gpu-affinity=per-task printenv CUDA_VISIBLE_DEVICES
'

test_expect_success 'a nested instance has only those of its job' '
	prints "1 1 -1" with_gpus flux start "
		flux submit --quiet --wait-event=start -g1 sleep 300
		flux alloc -n1 -g1 flux resource list -s all -no {ngpus}
		flux alloc -n1 -g1 flux run -g1 printenv CUDA_VISIBLE_DEVICES
		flux alloc -n1 flux run printenv CUDA_VISIBLE_DEVICES
		flux cancel --all --quiet"
'

cat >show <<'END'
#!/bin/sh
echo "$CUDA_VISIBLE_DEVICES/$ROCR_VISIBLE_DEVICES/$HIP_VISIBLE_DEVICES"
END
chmod +x show
sed 's/10de:/1002:/g; /name="cuda/d; s/nvml/rsmi/' "$test_source/lib/gpus.xml" >amd.xml

with_amd() {
	env -u HWLOC_SYNTHETIC HWLOC_XMLFILE="$PWD/amd.xml" "$@"
}

test_expect_success 'for AMD, ROCr has the list, and HIP counts within it' '
	prints "0,1/0,1/0,1 -1/-1/-1" with_amd flux start "
		flux run -g2 ./show; flux run ./show" &&
	prints_sorted "0/0/0 1/1/0" with_amd flux start \
		flux run -n2 -g1 -o gpu-affinity=per-task ./show &&
	prints "0//" with_gpus flux start flux run -g1 ./show
'

test_expect_success 'an inherited list of AMD GPUs is honoured' '
	prints 1/1/0 with_amd ROCR_VISIBLE_DEVICES=1 flux start flux run -g1 ./show &&
	prints 1/1/0 with_amd HIP_VISIBLE_DEVICES=1 flux start flux run -g1 ./show
'

test_expect_success 'GPUs may come from the configuration alone' '
	prints "2,3/2,3/0,1 -1/-1/-1 2/2/0 -1/-1/-1" flux start \
		--conf="resource.config=[{\"hosts\": \"$(hostname)\", \"gpus\": \"2-3\"}]" "
		flux run -g2 ./show
		flux run ./show
		flux alloc -n1 -g1 flux run -g1 ./show
		flux alloc -n1 flux run ./show"
'

test_expect_success 'on a node with none, nothing is set' '
	prints // flux start flux run ./show
'

test_done
