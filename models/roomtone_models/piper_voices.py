"""Each language's voice in rhasspy/piper-voices. The MODEL_CARD beside a voice has its licence."""

_NAMES = """
af_ZA-google-medium ar_JO-kareem-medium bg_BG-dimitar-medium bn_BD-google-medium
ca_ES-upc_ona-medium cs_CZ-jirka-medium cy_GB-bu_tts-medium da_DK-talesyntese-medium
de_DE-thorsten-medium el_GR-rapunzelina-medium en_US-ljspeech-medium es_ES-davefx-medium
et_EE-news-medium eu_ES-maider-medium fa_IR-amir-medium fi_FI-harri-medium fr_FR-siwis-medium
gu_IN-google-medium he_IL-saspeech-medium hi_IN-rohan-medium hu_HU-anna-medium hy_AM-gor-medium
id_ID-news_tts-medium is_IS-salka-medium it_IT-paola-medium ja_JP-hi_fi_captain-medium
ka_GE-natia-medium kn_IN-google-medium ko_KR-kss-medium lb_LU-marylux-medium lt_LT-ingute-medium
lv_LV-aivars-medium ml_IN-meera-medium ne_NP-chitwan-medium nl_NL-pim-medium
no_NO-talesyntese-medium pl_PL-gosia-medium pt_PT-tugão-medium ro_RO-mihai-medium
ru_RU-denis-medium sk_SK-lili-medium sl_SI-artur-medium sv_SE-nst-medium sw_CD-lanfrica-medium
ta_IN-google-medium te_IN-maya-medium th_TH-tsync2-medium tr_TR-dfki-medium uk_UA-lada-medium
ur_PK-fasih-medium vi_VN-vais1000-medium zh_CN-huayan-medium
"""  # the one voice under sr_RS is Sorbian, and not Serbian
_OTHERS = ("en_GB-cori-high", "en_US-john-medium", "de_DE-kerstin-low")
_BY_LANGUAGE = {name[:2]: name for name in _NAMES.split()}
_BY_CODE = {"pt-BR": "pt_BR-faber-medium", "zh-HK": None}  # Cantonese has none


def piper_voice_for(language_code: str) -> str | None:
    return _BY_CODE.get(language_code, _BY_LANGUAGE.get(voices_language(language_code)))


def piper_voices_for(language_code: str) -> list[str]:
    """A few to choose from, the usual one first."""
    others = (one for one in _OTHERS if voices_language(one) == voices_language(language_code))
    return [*filter(None, [piper_voice_for(language_code)]), *others]


def voices_language(locale: str) -> str:
    """How a voice's name begins, for a code such as "pt-BR" or for a name."""
    language = locale.replace("_", "-").partition("-")[0].lower()
    return "no" if language == "nb" else language
