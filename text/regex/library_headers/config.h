// What Oniguruma's configure script would find out.
#pragma once

#define HAVE_ALLOCA_H 1
#define HAVE_STDINT_H 1
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_VOIDP __SIZEOF_POINTER__
