# SPDX-License-Identifier: MIT
# The manual pages that come from headers. The top Makefile includes this.

KDOC2MAN = awk -f docs/man/kdoc2man.awk -v version=$(VERSION) \
	-v name=$(basename $(@F)) -v section=$(subst .,,$(suffix $@))

.PHONY: man
man: $(addprefix $(O)/man/,bslice.1 libbslice.3 bslice.4)

$(O)/man/bslice.4 $(O)/man/libbslice.3: docs/man/kdoc2man.awk debian/changelog

$(O)/man/bslice.4: uapi/linux/bslice.h
	@mkdir -p $(@D)
	$(KDOC2MAN) -v include=linux/bslice.h \
		-v summary="Go's []byte and string across address spaces" \
		-v see='bslice(1), libbslice(3), memfd_create(2)' $< >$@

$(O)/man/libbslice.3: $(LIBBSLICE_HEADERS)
	@mkdir -p $(@D)
	$(KDOC2MAN) -v include=bslice.h \
		-v summary='shared slices and immutable strings' \
		-v see='bslice(1), bslice(4)' $(LIBBSLICE_HEADERS) >$@
