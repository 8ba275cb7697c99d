/* confdefs.h */
#define PACKAGE_NAME "vivo"
#define PACKAGE_TARNAME "vivo"
#define PACKAGE_VERSION "0.1.0"
#define PACKAGE_STRING "vivo 0.1.0"
#define PACKAGE_BUGREPORT ""
#define PACKAGE_URL ""
