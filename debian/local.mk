EXTRA_DIST += \
	debian/changelog debian/control debian/copyright debian/dirs debian/docs \
	debian/links debian/rules debian/source/format

# It is built from the tarball, apart from this build and its make variables.
.PHONY: deb
deb: dist
	rm -rf deb-work && mkdir deb-work
	tar -C deb-work -xzf $(distdir).tar.gz
	cd deb-work/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv deb-work/*.deb . && rm -rf deb-work

CLEANFILES += $(PACKAGE)_*.deb $(PACKAGE)-dbgsym_*.deb
distclean-local:
	rm -rf deb-work
