# A folder of its own, so that PYTHONPATH gains nothing but this package.
pyfluxdir = $(fluxlibdir)/python/flux
dist_pyflux_DATA = \
	src/bindings/python/flux/__init__.py \
	src/bindings/python/flux/constants.py \
	src/bindings/python/flux/eventlog.py \
	src/bindings/python/flux/future.py \
	src/bindings/python/flux/hostlist.py \
	src/bindings/python/flux/idset.py \
	src/bindings/python/flux/kvs.py \
	src/bindings/python/flux/py.typed \
	src/bindings/python/flux/rpc.py \
	src/bindings/python/flux/util.py

pycoredir = $(fluxlibdir)/python/flux/core
dist_pycore_DATA = \
	src/bindings/python/flux/core/__init__.py \
	src/bindings/python/flux/core/connection.py \
	src/bindings/python/flux/core/dial.py \
	src/bindings/python/flux/core/handle.py \
	src/bindings/python/flux/core/reactor.py \
	src/bindings/python/flux/core/watchers.py \
	src/bindings/python/flux/core/wire.py

pyjobdir = $(fluxlibdir)/python/flux/job
dist_pyjob_DATA = \
	src/bindings/python/flux/job/JobID.py \
	src/bindings/python/flux/job/Jobspec.py \
	src/bindings/python/flux/job/__init__.py \
	src/bindings/python/flux/job/attributes.py \
	src/bindings/python/flux/job/encode.py \
	src/bindings/python/flux/job/event.py \
	src/bindings/python/flux/job/executor.py \
	src/bindings/python/flux/job/executor_future.py \
	src/bindings/python/flux/job/executor_thread.py \
	src/bindings/python/flux/job/info.py \
	src/bindings/python/flux/job/journal.py \
	src/bindings/python/flux/job/kill.py \
	src/bindings/python/flux/job/kvslookup.py \
	src/bindings/python/flux/job/list.py \
	src/bindings/python/flux/job/output.py \
	src/bindings/python/flux/job/submit.py \
	src/bindings/python/flux/job/timeleft.py \
	src/bindings/python/flux/job/validate.py \
	src/bindings/python/flux/job/wait.py

pyresourcedir = $(fluxlibdir)/python/flux/resource
dist_pyresource_DATA = \
	src/bindings/python/flux/resource/ResourceSet.py \
	src/bindings/python/flux/resource/__init__.py \
	src/bindings/python/flux/resource/list.py

EXTRA_DIST += src/bindings/python/pyproject.toml
