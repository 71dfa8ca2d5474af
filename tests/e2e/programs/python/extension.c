// A module whose one function calls a helper, and then back into Python.
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

__attribute__((noinline)) static PyObject *call_back(PyObject *callback)
{
	PyObject *volatile result = PyObject_CallNoArgs(callback);
	return result;
}

static PyObject *native_apply(PyObject *self, PyObject *callback)
{
	(void)self;
	PyObject *volatile result = call_back(callback);
	return result;
}

static PyMethodDef methods[] = { { "apply", native_apply, METH_O, NULL }, { NULL, NULL, 0, NULL } };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, .m_name = "extension", .m_methods = methods };

PyMODINIT_FUNC PyInit_extension(void);
PyMODINIT_FUNC PyInit_extension(void)
{
	return PyModule_Create(&module);
}
